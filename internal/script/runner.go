package script

import (
	"container/list"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/zdelay/zdelay/internal/script/vm"
	"github.com/zdelay/zdelay/resp"
)

// chunkName is what error messages call a script.
const chunkName = "user_script"

// A Runner keeps scripts and runs them, one at a time, on one interpreter.
type Runner struct {
	scripts  map[string]*Script
	unpinned list.List // of *Script, the one least recently run first
	size     int

	vm    *vm.VM // nil until the first script
	redis library
}

// NewRunner returns a Runner with no scripts.
func NewRunner() *Runner { return &Runner{scripts: map[string]*Script{}} }

func (r *Runner) machine() *vm.VM {
	if r.vm == nil {
		r.vm = vm.New()
		r.redis.open(r.vm)
		r.vm.Seal()
	}
	return r.vm
}

// Run runs s and writes one reply, and reports whether that is an error. It copies
// keys and argv before it calls the host.
func (r *Runner) Run(s *Script, keys, argv [][]byte, host Host, reply *resp.Writer) (failed bool) {
	if s.recency != nil {
		r.unpinned.MoveToBack(s.recency)
	}
	r.vm.SetGlobal("KEYS", r.stringTable(keys))
	r.vm.SetGlobal("ARGV", r.stringTable(argv))
	r.redis.begin(host)
	result, failure := r.vm.Run(s.function, r.redis.poll)
	r.redis.end()
	r.vm.SetGlobal("KEYS", lua.LFalse) // so that large arguments can be collected
	r.vm.SetGlobal("ARGV", lua.LFalse)

	if failure != nil {
		reply.Error(describe(failure) + " script: " + s.SHA + ", on @" + chunkName + ":" + strconv.Itoa(failure.Line) + ".")
		return true
	}
	return writeResult(reply, result, r.redis.protocol)
}

// stringTable makes an array of words, whose bytes share one allocation.
func (r *Runner) stringTable(words [][]byte) *lua.LTable {
	size := 0
	for _, word := range words {
		size += len(word)
	}
	var joined strings.Builder
	joined.Grow(size)
	table := r.vm.L.CreateTable(len(words), 0)
	for i, word := range words {
		start := joined.Len()
		joined.Write(word)
		table.RawSetInt(i+1, lua.LString(joined.String()[start:]))
	}
	return table
}

// describe words what ended a script, starting with an error code.
func describe(failure *vm.Failure) string {
	if failure.Aborted != nil {
		return failure.Aborted.Error()
	}
	if table, ok := failure.Value.(*lua.LTable); ok {
		if text, ok := asText(table.RawGetString("err")); ok {
			return beforeNUL(text)
		}
		return "ERR unknown error"
	}
	text, ok := asText(failure.Value)
	if !ok {
		text = failure.Value.String()
	}
	return "ERR " + beforeNUL(text)
}

// asText returns a string, or a number as Lua prints it.
func asText(value lua.LValue) (text string, ok bool) {
	switch value := value.(type) {
	case lua.LString:
		return string(value), true
	case lua.LNumber:
		return string(vm.AppendNumber(nil, float64(value))), true
	}
	return "", false
}

// beforeNUL cuts text where Redis, which holds it as a C string, does.
func beforeNUL(text string) string {
	text, _, _ = strings.Cut(text, "\x00")
	return text
}
