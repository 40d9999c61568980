package github

import _ "embed"

//go:embed starter.yml
var starter []byte

// Workflow gives a first workflow for a user's repository.
func Workflow() []byte { return starter }
