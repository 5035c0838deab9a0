package resp

// AppendCommand appends the arguments of the command that starts at in[0] to
// args, and returns the command's length n. The arguments point into in.
//
// It is a shortcut past [Parser] that keeps no state and has no limit but the
// length of in. It takes only what client libraries send: a well-formed array
// that is whole and not empty. Otherwise n is 0 and nothing is appended.
func AppendCommand(args [][]byte, in []byte) (extended [][]byte, n int) {
	if len(in) == 0 || in[0] != '*' {
		return args, 0
	}
	missing, at := readLength(in, 1)
	if missing <= 0 {
		return args, 0
	}
	for extended = args; missing > 0; missing-- {
		if at+minBulkSize > len(in) || in[at] != '$' {
			break
		}
		var (
			size  int64
			start int
		)
		switch line := (*[minBulkSize]byte)(in[at:]); { // most lengths have one or two digits
		case line[2] == '\r' && line[1]-'0' <= 9:
			size, start = int64(line[1]-'0'), at+4
		case line[3] == '\r' && line[1]-'1' <= 8 && line[2]-'0' <= 9:
			size, start = int64((line[1]-'0')*10+line[2]-'0'), at+5
		default:
			size, start = readLength(in, at+1)
		}
		if size < 0 || size > int64(len(in)-start-2) {
			break
		}
		end := start + int(size)
		extended = append(extended, in[start:end:end])
		at = end + 2
	}
	if missing > 0 {
		clear(extended[len(args):]) // or they would keep in from being collected
		return extended[:len(args)], 0
	}
	return extended, at
}
