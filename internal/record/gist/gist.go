// Package gist sums up all that a test said, so that two failures can be compared without choosing
// a line as the error. Order, repeats, numbers and ids play no part.
//
// A gist is stored as four fields joined by "/": digests of the test's marked errors, of all its
// messages and of what it printed, and then a short key for each line. A field is empty where it is not known.
package gist

import (
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"hash/maphash"
	"maps"
	"slices"
	"strings"
)

// Kind is what the toolchain says of a line.
type Kind uint8

// The kinds of line.
const (
	Error   Kind = iota // part of a message that is marked as an error
	Message             // part of any other message
	Printed             // written straight to the output
)

const (
	keysField = int(Printed) + 1
	keyLength = 8
	// keyedBytes is less than a stored message keeps of its first line, so that a cut does not change its key.
	keyedBytes = 200
)

// Builder makes the gist of one test, in bounded memory.
type Builder struct {
	// Limit is the number of different lines that are remembered. The repeats of a later one count.
	Limit int
	// Plain gives a line as a record would quote it, and Portable takes from that what depends on
	// the machine or on the test's name.
	Plain, Portable func(string) string

	met     map[uint64]bool // lines as they came
	counted map[uint64]bool // lines as they went into a sum
	keys    map[string]bool
	sums    [keysField]uint64
	shape   []byte
}

var seed = maphash.MakeSeed()

// Add takes a line and the name of the source file that said it, if any. It reports whether the line is new.
func (b *Builder) Add(kind Kind, file string, line []byte) bool {
	b.shape = appendMasked(append(append(b.shape[:0], file...), 0), line)
	quick := maphash.Bytes(seed, b.shape) + uint64(kind)
	switch {
	case b.met[quick], len(b.shape) == len(file)+1:
		return false
	case len(b.met) >= b.Limit:
		b.count(kind, hash(b.shape))
		return true
	case b.met == nil:
		b.met, b.counted, b.keys = map[uint64]bool{}, map[uint64]bool{}, map[string]bool{}
	}
	plain := b.Plain(string(line))
	b.met[quick], b.keys[key(plain)] = true, true
	if file != "" {
		b.keys[key(file)] = true
	}
	if sum := hash([]byte(file + "\x00" + Mask(b.Portable(plain)))); !b.counted[sum+uint64(kind)] {
		b.counted[sum+uint64(kind)] = true
		b.count(kind, sum)
	}
	return true
}

func (b *Builder) count(kind Kind, sum uint64) {
	if b.sums[kind] += sum; kind == Error {
		b.sums[Message] += sum
	}
}

// Gist gives the gist. With crowded, other tests ran meanwhile and may have printed what was added,
// so it counts only if there is nothing else.
func (b *Builder) Gist(crowded bool) string {
	var fields [keysField + 1]string
	for kind, sum := range b.sums {
		fields[kind] = fmt.Sprintf("%x", sum)
	}
	if b.sums[Error] == 0 {
		fields[Error] = ""
	}
	if crowded && b.sums[Message] != 0 {
		fields[Printed] = ""
	}
	fields[keysField] = strings.Join(slices.Sorted(maps.Keys(b.keys)), "")
	return strings.Join(fields[:], "/")
}

// Messages gives the digest of the messages alone, which is 0 for none.
func (b *Builder) Messages() uint64 { return b.sums[Message] }

// With gives a gist that also depends on another test's Messages.
func With(gist string, messages uint64) string {
	if gist == "" || messages == 0 {
		return gist
	}
	fields := split(gist)
	fields[Message] = fmt.Sprintf("%x", hash(fmt.Append(nil, fields[Message], " ", messages)))
	return strings.Join(fields[:], "/")
}

// Same reports whether two gists are of the same failure. Where both have marked errors, only those count.
func Same(a, b string) bool {
	x, y := split(a), split(b)
	if x[Error] != "" && y[Error] != "" {
		return x[Error] == y[Error]
	}
	return x[Message] == y[Message] && (x[Printed] == y[Printed] || x[Printed] == "" || y[Printed] == "")
}

// Holds reports whether the test said the line, or spoke from a file of that name.
func Holds(gist, line string) bool {
	wanted := key(line)
	for keys := split(gist)[keysField]; len(keys) >= keyLength; keys = keys[keyLength:] {
		if keys[:keyLength] == wanted {
			return true
		}
	}
	return false
}

// Brief gives a gist that is as good for Same, and of no use for Holds.
func Brief(gist string) string {
	return gist[:len(gist)-len(split(gist)[keysField])]
}

func split(gist string) (fields [keysField + 1]string) {
	copy(fields[:], strings.SplitN(gist, "/", len(fields)))
	return fields
}

func key(line string) string {
	shape := appendMasked(nil, []byte(line))
	return fmt.Sprintf("%016x", hash(shape[:min(len(shape), keyedBytes)]))[:keyLength]
}

func hash(text []byte) uint64 {
	sum := sha256.Sum256(text)
	return binary.BigEndian.Uint64(sum[:])
}
