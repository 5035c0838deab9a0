'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');
const RSMQ = require('rsmq');
const { address, eventually } = require('./support');

test('a delayed message comes back until it is deleted', async (t) => {
  const rsmq = new RSMQ(address), qname = 'mail';
  t.after(() => rsmq.quit());
  await rsmq.createQueueAsync({ qname, vt: 1 });
  assert.deepEqual(await rsmq.listQueuesAsync(), [qname]);
  const id = await rsmq.sendMessageAsync({ qname, message: 'hello', delay: 3600 });
  assert.deepEqual(await rsmq.receiveMessageAsync({ qname }), {});
  assert.equal(await rsmq.changeMessageVisibilityAsync({ qname, id, vt: 0 }), 1);

  for (const receipts of [1, 2]) {
    let got;
    await eventually(async () => (got = await rsmq.receiveMessageAsync({ qname })).id);
    assert.deepEqual([got.id, got.message, got.rc], [id, 'hello', receipts]);
  }
  assert.equal(await rsmq.deleteMessageAsync({ qname, id }), 1);
  const { msgs, totalsent, totalrecv } = await rsmq.getQueueAttributesAsync({ qname });
  assert.deepEqual([msgs, totalsent, totalrecv], [0, 1, 2]);
});
