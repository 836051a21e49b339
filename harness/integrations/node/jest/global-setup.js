"use strict";

const { startAnew } = require("../lib/server");

/** @param {unknown} _ @param {{rootDir: string}} project */
module.exports = (_, project) => startAnew(project.rootDir);
