module.exports = { preset: "mayfly-postgres/jest", testMatch: ["**/*.test.js"] };
