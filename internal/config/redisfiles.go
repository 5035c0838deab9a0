package config

import (
	"errors"
	"strings"
)

// RedisFiles names the files that Redis would keep in Dir. zdelay writes none of them.
type RedisFiles struct {
	DumpName      string
	AppendDirName string
	AppendName    string
}

func (r *RedisFiles) settings() table {
	const why = " A server with no data does not start beside it."
	return table{{
		name: "dbfilename", initial: "dump.rdb",
		help:  "Name of Redis's dump in dir." + why,
		value: baseName{text{&r.DumpName}},
	}, {
		name: "appenddirname", initial: "appendonlydir",
		help:  "Name of the folder of Redis's log in dir." + why,
		value: baseName{text{&r.AppendDirName}},
	}, {
		name: "appendfilename", initial: "appendonly.aof",
		help:  "Name of an older Redis's log in dir." + why,
		value: baseName{text{&r.AppendName}},
	}}
}

type baseName struct{ text }

func (v baseName) set(s string) error {
	if strings.ContainsAny(s, `/\`) {
		return errors.New("argument must be a name, not a path")
	}
	return v.text.set(s)
}
