'use strict';
const assert = require('node:assert/strict');
const { once } = require('node:events');
const { test } = require('node:test');
const Redis = require('ioredis');
const { address, fail } = require('./support');

function open(t) {
  const client = new Redis(address).on('error', fail);
  t.after(() => client.quit());
  return client;
}

test('leaderboard', async (t) => {
  const db = open(t), pipeline = db.pipeline();
  for (let i = 0; i < 200; i++) pipeline.zadd('board', i, `p${i}`);
  assert.deepEqual(await pipeline.exec(), Array(200).fill([null, 1]));
  assert.equal(await db.zincrby('board', 1000.5, 'p0'), '1000.5');
  assert.deepEqual(await db.zrevrange('board', 0, 1, 'WITHSCORES'), ['p0', '1000.5', 'p199', '199']);
  assert.deepEqual(await db.multi().zrevrank('board', 'p198').zcard('board').exec(), [[null, 2], [null, 200]]);
});

test('workers that claim by script get each job once', async (t) => {
  const jobs = Array.from({ length: 60 }, (_, i) => `j${i}`), taken = [];
  await open(t).zadd('due', ...jobs.flatMap((job, i) => [i, job]));
  await Promise.all([open(t), open(t), open(t)].map(async (worker) => {
    worker.defineCommand('take', { numberOfKeys: 1, lua: `
      local ids = redis.call('ZRANGEBYSCORE', KEYS[1], '-inf', ARGV[1], 'LIMIT', 0, 5)
      if #ids > 0 then redis.call('ZREM', KEYS[1], unpack(ids)) end
      return ids` });
    for (let ids; (ids = await worker.take('due', 49)).length > 0;) taken.push(...ids);
  }));
  assert.deepEqual(taken.sort(), jobs.slice(0, 50).sort());
});

test('pub/sub', async (t) => {
  const subscriber = open(t);
  await subscriber.subscribe('news');
  const message = once(subscriber, 'message');
  assert.equal(await open(t).publish('news', 'hello'), 1);
  assert.deepEqual(await message, ['news', 'hello']);
});
