// Package timers is a hierarchical timing wheel that is exact to the tick.
//
// A [Wheel] is passive. It has no goroutine and reads no clock: the caller
// sleeps until [Wheel.Next] and passes the time to [Wheel.Advance]. A tick is
// whatever unit the caller counts in, and every int64 is a valid time. Adding,
// cancelling and resetting a timer take constant time.
//
// # Invariants
//
// A time is read as eleven base-64 digits, and the wheel has a level of 64
// slots for each. Its cursor is the time up to which it has opened the slots.
//
//   - A timer in a slot is due after the cursor. Its level is the highest digit
//     in which its deadline differs from the cursor, and its slot is the
//     deadline's value of that digit. So the first occupied slot of the lowest
//     occupied level is the earliest.
//   - When the cursor reaches a slot, the slot is opened: its list joins that
//     level's backlog. A timer in a backlog may have any deadline. It is looked
//     at again, and either fires or goes to the slot where it now belongs, which
//     is called cascading.
//   - No timer in a backlog is due before that backlog's floor.
//   - A timer does not record which list holds it, so whole lists move in
//     constant time.
package timers
