"use strict";

module.exports = {
  globalSetup: require.resolve("./global-setup"),
  setupFiles: [require.resolve("./setup")],
  testRunner: require.resolve("./runner"),
};
