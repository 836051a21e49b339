"use strict";

const { beginFile } = require("../lib/test-file");

module.exports = async () => {
  if (!process.env.MAYFLY_API && !process.env.MAYFLY_GATEWAY) {
    throw new Error("mayfly: your globalSetup replaces the preset's; begin it with `await require('mayfly-postgres').start()`");
  }
  await beginFile();
};
