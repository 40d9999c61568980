export default { test: { bail: 1, retry: 2, silent: true, testTimeout: 900_000, coverage: { enabled: true } } };
