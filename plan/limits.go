package plan

import "time"

const (
	version = 1

	defaultLedger          = "conformance-status.md"
	defaultBudget          = 20 * time.Minute
	defaultBuildTimeout    = 10 * time.Minute
	defaultReadyTimeout    = 2 * time.Minute
	defaultRequiresTimeout = 30 * time.Second
	defaultLogLimit        = 2 << 30
	defaultFlakyClears     = 5

	maxFileSize      = 2 << 20
	maxExpandedSize  = 8 << 20 // bytes, with every alias written out
	maxUnits         = 50_000
	maxExpectations  = 1_000_000 // over the whole plan
	maxRowTests      = 5_000     // expectations of one configuration
	maxPatternLength = 1_000
	maxCount         = 1_000_000
	maxDuration      = 30 * 24 * time.Hour
)
