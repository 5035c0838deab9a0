'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');
const { createClient } = require('redis');
const { address, eventually, fail } = require('./support');

function open(t, options) {
  const client = createClient({ socket: address, ...options }).on('error', fail);
  t.after(() => client.close());
  return client.connect();
}

test('leaderboard', async (t) => {
  const db = await open(t);
  assert.equal(await db.zAdd('board', Array.from({ length: 200 }, (_, i) => ({ score: i, value: `p${i}` }))), 200);
  assert.deepEqual(await db.zRangeWithScores('board', 0, 0, { REV: true }), [{ value: 'p199', score: 199 }]);
  assert.deepEqual(await db.zmScore('board', ['p1', 'nobody']), [1, null]);
  const seen = new Set();
  for await (const page of db.zScanIterator('board')) for (const { value } of page) seen.add(value);
  assert.equal(seen.size, 200);
});

test('blocking pop', async (t) => {
  const popped = (await open(t)).bzPopMin('due', 0);
  await (await open(t)).zAdd('due', { score: 7, value: 'job' });
  assert.deepEqual(await popped, { key: 'due', value: 'job', score: 7 });
});

test('client-side cache', async (t) => {
  const writer = await open(t), reader = await open(t, { RESP: 3, clientSideCache: { ttl: 0 } });
  const owner = () => reader.hGet('job', 'owner');
  await writer.hSet('job', 'owner', 'ann');
  assert.deepEqual([await owner(), await owner()], ['ann', 'ann']);
  assert.equal(reader.clientSideCache.stats().hitCount, 1);
  // The entry has no time limit of its own, so only the server can end it.
  await writer.multi().hSet('job', 'owner', 'bob').pExpire('job', 200).exec();
  await eventually(async () => await owner() !== 'ann');
  await eventually(async () => await owner() === null);
});
