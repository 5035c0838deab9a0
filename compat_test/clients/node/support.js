'use strict';
const { setTimeout: sleep } = require('node:timers/promises');

exports.address = { host: '127.0.0.1', port: Number(process.env.PORT) };

// Libraries reconnect and retry after an error event, which would hide it.
exports.fail = (error) => {
  console.error(error);
  process.exit(1);
};

// The Go test that runs this program bounds the wait.
exports.eventually = async (holds) => {
  while (!(await holds())) await sleep(10);
};
