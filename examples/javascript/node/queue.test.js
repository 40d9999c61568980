const { describe, it } = require("node:test");

require("../behaviours.js").declare(describe, it);
