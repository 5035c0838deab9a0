package main

import (
	"bufio"
	"bytes"
	"fmt"
	"slices"
	"strconv"
)

// scanReply reads one reply, and calls visit with each string or integer in it,
// at any depth. Nulls are skipped. It allocates nothing, so a value must fit
// in r's buffer, and is valid only during the call.
func scanReply(r *bufio.Reader, visit func(value []byte)) error {
	for left := 1; left > 0; left-- {
		line, err := r.ReadSlice('\n')
		if err != nil {
			return fmt.Errorf("reading a reply: %w", err)
		}
		kind, body := line[0], bytes.TrimSuffix(line[1:], []byte("\r\n"))
		switch kind {
		case '+', ':':
			visit(body)
			continue
		case '-':
			return fmt.Errorf("error reply: %s", body)
		}
		n, err := strconv.Atoi(string(body))
		switch {
		case err != nil || n < -1 || n > maxCount || kind != '*' && kind != '$':
			return fmt.Errorf("unexpected reply %q", line)
		case kind == '*':
			left += max(n, 0)
		case n >= 0:
			bulk, err := r.Peek(n + len("\r\n"))
			if err != nil {
				return fmt.Errorf("reading a reply: %w", err)
			}
			visit(bulk[:n])
			_, _ = r.Discard(len(bulk)) // cannot fail after Peek
		}
	}
	return nil
}

// readList reads one reply and flattens it.
func readList(r *bufio.Reader) ([]string, error) {
	var values []string
	err := scanReply(r, func(value []byte) { values = append(values, string(value)) })
	return values, err
}

// mapInt sends a command that answers with a map, and returns an integer from it.
func (c *client) mapInt(name string, args ...string) (int64, error) {
	reply, err := c.list(args...)
	if err != nil {
		return 0, err
	}
	i := slices.Index(reply, name)
	if i < 0 || i+1 == len(reply) {
		return 0, fmt.Errorf("%s answered %q, with no %s", args[0], reply, name)
	}
	return strconv.ParseInt(reply[i+1], 10, 64)
}
