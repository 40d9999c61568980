package schedule

import "regexp"

// RefusedConnection matches what a test says when nothing listens where it dials.
func RefusedConnection() *regexp.Regexp { return refused }
