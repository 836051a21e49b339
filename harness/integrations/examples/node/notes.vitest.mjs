// npx vitest run

import { reset } from "mayfly-postgres";
import { afterEach, expect, test } from "vitest";
import { addNote } from "./app.js";

afterEach(reset);

test.each([1, 2, 3])("test %i starts from the fixtures", async () => {
  expect(await addNote("mine")).toBe(2);
});
