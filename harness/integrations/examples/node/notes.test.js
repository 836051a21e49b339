// npx jest

const { reset } = require("mayfly-postgres");
const { addNote } = require("./app");

afterEach(reset);

test.each([1, 2, 3])("test %i starts from the fixtures", async () => {
  expect(await addNote("mine")).toBe(2);
});
