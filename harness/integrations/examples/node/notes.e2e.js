// npx playwright test

const { expect, test } = require("@playwright/test");
const { reset } = require("mayfly-postgres");

test.beforeEach(() => reset());

for (const attempt of [1, 2, 3]) {
  test(`the live server starts test ${attempt} from the fixtures`, async ({ request }) => {
    expect(await (await request.post("/")).text()).toBe("2");
  });
}
