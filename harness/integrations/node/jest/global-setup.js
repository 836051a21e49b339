"use strict";

const start = require("../lib/server").startForEachRun();

/** @param {unknown} _ @param {{rootDir: string}} project */
module.exports = (_, project) => start(project.rootDir);
