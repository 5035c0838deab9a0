// Package resp is the server's side of the Redis wire protocol: a [Parser] for
// commands and a [Writer] for replies in RESP2 or RESP3. Both work on byte
// slices and leave reading and writing to the caller.
//
// A command is an array of bulk strings, or an inline line of words:
//
//	*2\r\n$4\r\nECHO\r\n$8\r\nhi there\r\n
//	ECHO "hi there"\r\n
//
// The Parser accepts what Redis 8.8 accepts and words its errors alike, except
// that it always refuses a line of over 64 KiB. It is meant for untrusted input,
// and holds to these rules:
//
//   - How the input is split into reads changes neither commands nor errors.
//   - Time is linear in the length of a command, however many reads it takes.
//   - Memory follows the bytes that have arrived, never a declared length.
//   - The input is never written to.
//
// The caller owns the input buffer, and so must bound its size.
package resp
