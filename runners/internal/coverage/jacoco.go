package coverage

import (
	"bytes"
	"context"
	"errors"

	"github.com/confrun/confrun/runners/internal/driver"
)

// JaCoCo is the agent's execution data. It names classes, each with a checksum of its bytes, and no paths. Its readers
// take one dump after another, as the agent appends them, and join what they hold of a class.
var JaCoCo = driver.Coverage{File: "jacoco.exec", Merge: mergeJaCoCo}

// jacocoHeader starts each dump: the type of the block, a magic number, and the format's version since JaCoCo 0.7.5.
var jacocoHeader = []byte{0x01, 0xC0, 0xC0, 0x10, 0x07}

func mergeJaCoCo(_ context.Context, _ string, parts []string) ([]byte, error) {
	dumps := bytes.Clone(jacocoHeader)
	err := eachPart(parts, func(content []byte) error {
		if len(content) > 0 && !bytes.HasPrefix(content, jacocoHeader) {
			return errors.New("it is not the execution data of JaCoCo 0.7.5 or later")
		}
		dumps = append(dumps, content...)
		return nil
	})
	return dumps, err
}
