import { describe, it } from "vitest";
import { declare } from "../behaviours.js";

declare(describe, (title, test) => it(title, test, 60_000));
