'use strict';
const assert = require('node:assert/strict');
const { test } = require('node:test');
const { FlowProducer, Queue, QueueEvents, Worker } = require('bullmq');
const { address, eventually, fail } = require('./support');

const options = { connection: address };

function open(t, client) {
  t.after(() => client.close());
  return client.on('error', fail);
}

test('delayed jobs run once and never early, with retries and events', async (t) => {
  const queue = open(t, new Queue('delayed', options));
  const events = open(t, new QueueEvents('delayed', { ...options, lastEventId: '0' }));
  const completed = [], early = [], runs = {}, wanted = { doomed: 3 };
  events.on('completed', ({ jobId }) => completed.push(jobId));
  const add = (name, delay, failures) => queue.add(name, { due: Date.now() + delay, failures },
    { jobId: name, delay, attempts: 3, backoff: { type: 'exponential', delay: 50 } });

  await (await add('cancelled', 100, 0)).remove();
  open(t, new Worker('delayed', async ({ name, data }) => {
    runs[name] = (runs[name] ?? 0) + 1;
    if (Date.now() < data.due) early.push(name);
    if (runs[name] <= data.failures) throw new Error('planned');
    return { name, text: 'é\n"', fraction: 0.1 };
  }, { ...options, concurrency: 4 }));
  await add('doomed', 100, 99);
  for (let i = 0; i < 50; i++) {
    const failures = i % 10 ? 0 : 2;
    wanted[`j${i}`] = failures + 1;
    await add(`j${i}`, 200 + i * 10, failures);
  }

  await eventually(async () => completed.length >= 50 && await queue.getFailedCount() === 1);
  assert.deepEqual(runs, wanted);
  assert.deepEqual(early, []);
  assert.equal(new Set(completed).size, 50);
  assert.deepEqual((await queue.getJob('j1')).returnvalue, { name: 'j1', text: 'é\n"', fraction: 0.1 });
  assert.deepEqual(await queue.getJobCounts('completed', 'delayed', 'active'), { completed: 50, delayed: 0, active: 0 });
  assert.equal((await queue.getWorkers()).length, 1);
  assert.equal((await queue.clean(0, 10, 'completed')).length, 10);
  await queue.obliterate();
  assert.equal(await queue.getJob('j49'), undefined);
});

test('priorities, deduplication and promotion', async (t) => {
  const queue = open(t, new Queue('order', options));
  await queue.pause();
  await queue.addBulk([3, 1, 2].map((priority) => ({ name: `p${priority}`, data: {}, opts: { priority } })));
  const add = (name) => queue.add(name, {}, { delay: 3_600_000, deduplication: { id: 'one' } });
  const first = await add('promoted');
  assert.equal((await add('duplicate')).id, first.id);
  await first.promote();
  await queue.resume();

  const order = [];
  open(t, new Worker('order', async ({ name }) => { order.push(name); }, options));
  await eventually(() => order.length >= 4);
  assert.deepEqual(order, ['promoted', 'p1', 'p2', 'p3']);
});

test('a parent waits for its children', async (t) => {
  const queue = open(t, new Queue('flow', options));
  open(t, new Worker('flow', async (job) =>
    job.data.n ?? Object.values(await job.getChildrenValues()).reduce((a, b) => a + b), options));
  const children = [1, 2, 4].map((n) => ({ name: 'term', queueName: 'flow', data: { n }, opts: { delay: n * 20 } }));
  const { job } = await open(t, new FlowProducer(options)).add({ name: 'sum', queueName: 'flow', data: {}, children });
  await eventually(() => job.isCompleted());
  assert.equal((await queue.getJob(job.id)).returnvalue, 7);
});

test('a scheduler repeats a job', async (t) => {
  const queue = open(t, new Queue('repeat', options));
  await queue.upsertJobScheduler('tick', { every: 100 });
  open(t, new Worker('repeat', async () => {}, options));
  await eventually(async () => await queue.getCompletedCount() >= 3);
  assert.deepEqual((await queue.getJobSchedulers()).map(({ key, every }) => [key, every]), [['tick', 100]]);
  assert.ok(await queue.removeJobScheduler('tick'));
});

test('the job of a lost worker runs again', async (t) => {
  const queue = open(t, new Queue('stalled', options));
  const { id } = await queue.add('job', {});
  const lost = open(t, new Worker('stalled', null, { ...options, lockDuration: 50, skipStalledCheck: true }));
  assert.equal((await lost.getNextJob('token')).id, id);
  open(t, new Worker('stalled', async () => 'recovered', { ...options, stalledInterval: 50 }));
  await eventually(async () => await queue.getCompletedCount() === 1);
  assert.equal((await queue.getJob(id)).returnvalue, 'recovered');
});
