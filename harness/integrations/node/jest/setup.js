"use strict";

const { namesServer } = require("../lib/server");
const { beginFile } = require("../lib/test-file");

module.exports = async () => {
  if (!namesServer(process.env)) {
    throw new Error("mayfly: your globalSetup replaces the preset's; begin it with `await require('mayfly-postgres').start()`");
  }
  await beginFile();
};
