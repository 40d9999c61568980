require("../behaviours.js").declare(describe, (title, test) => it(title, test).timeout(60_000));
