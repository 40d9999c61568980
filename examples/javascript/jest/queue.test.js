jest.setTimeout(60_000);

require("../behaviours.js").declare(describe, it);
