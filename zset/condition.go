package zset

import "math"

// A Condition is a set of flags that qualify [Set.Add]. With none, Add sets the
// score whether or not the member is there.
type Condition uint8

// The flags are ZADD's NX, XX, GT, LT and INCR. IfGreater and IfLess do not keep
// a new member out.
const (
	IfAbsent  Condition = 1 << iota // only add a new member
	IfPresent                       // only update a member that is there
	IfGreater                       // update only to a greater score
	IfLess                          // update only to a lesser score
	Increment                       // add the score to the present one
)

// An Outcome tells what [Set.Add] did.
type Outcome uint8

// Only Updated and Added mean that the set changed.
const (
	Skipped    Outcome = iota // a condition refused
	Unchanged                 // the member had that score already
	Updated                   // the member has a new score
	Added                     // the member is new
	NotANumber                // the score would have been NaN
)

// onAbsent decides what Add does for a member that is not in the set.
func (how Condition) onAbsent(score float64) (float64, Outcome) {
	switch {
	case math.IsNaN(score):
		return 0, NotANumber
	case how&IfPresent != 0:
		return 0, Skipped
	}
	return score, Added
}

// onPresent decides what Add does for a member whose score is current.
func (how Condition) onPresent(current, score float64) (float64, Outcome) {
	if how&IfAbsent != 0 && !math.IsNaN(score) {
		return current, Skipped
	}
	if how&Increment != 0 {
		score += current
	}
	switch {
	case math.IsNaN(score):
		return current, NotANumber
	case how&IfGreater != 0 && score <= current, how&IfLess != 0 && score >= current:
		return current, Skipped
	case score == current:
		return score, Unchanged
	}
	return score, Updated
}
