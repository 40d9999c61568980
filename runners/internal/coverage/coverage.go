// Package coverage merges the coverage of attempts, in each tool's own format.
package coverage

import (
	"fmt"
	"os"
)

// eachPart reads the files in order.
func eachPart(parts []string, read func(content []byte) error) error {
	for _, path := range parts {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		if err := read(content); err != nil {
			return fmt.Errorf("%s is damaged, so run its unit again: %w", path, err)
		}
	}
	return nil
}

// worthMerging takes the accounts of one source file, the newest first. A tool also lists files that the tests never
// loaded. Those need not be among a unit's sources, so they may have changed since, and count only if no test ran the file.
func worthMerging[Account interface{ ran() bool }](accounts []Account) []Account {
	var ran []Account
	for _, account := range accounts {
		if account.ran() {
			ran = append(ran, account)
		}
	}
	if ran == nil {
		return accounts[:1]
	}
	return ran
}
