package compat

import (
	"crypto/sha1"
	"fmt"
	"slices"
)

func scriptFamily() family {
	// No script prints a score, whose last digits may differ from Redis's.
	scripts := []string{
		"return {KEYS, ARGV}",
		"return redis.call('get', KEYS[1])",
		"return {redis.pcall('incrby', KEYS[1], ARGV[1]), redis.call('type', KEYS[1])}",
		"redis.call('del', KEYS[1])\nreturn redis.call('zadd', KEYS[1], unpack(ARGV))",
		"return redis.call('zadd', KEYS[1], tonumber(ARGV[1]) and #ARGV[1] / 4, ARGV[2])",
		"redis.setresp(3) return {redis.call('zrank', KEYS[1], ARGV[2]), redis.call('exists', KEYS[1]) == 1}",
		"local ok, count = pcall(redis.call, 'zcount', KEYS[1], ARGV[1], '+inf') return {ok, count}",
		"local due = redis.call('zrangebyscore', KEYS[1], '-inf', ARGV[1], 'limit', 0, 3)\n" +
			"if #due > 0 then redis.call('zrem', KEYS[1], unpack(due)) end\nreturn due",
		"redis.call('select', 1) return redis.call('exists', unpack(KEYS))",
		"#!lua flags=no-writes\nreturn ARGV[2] and redis.call('zrem', KEYS[1], ARGV[2]) or redis.call('zcard', KEYS[1])",
	}
	var shas []string
	for _, source := range scripts {
		shas = append(shas, fmt.Sprintf("%x", sha1.Sum([]byte(source))))
	}
	// A mangled source would test only the wording of syntax errors.
	soundAt := func(i int) func(*generator, command) command {
		return func(g *generator, cmd command) command {
			if i < len(cmd) && !slices.Contains(scripts, cmd[i]) {
				cmd[i] = g.pick(scripts...)
			}
			return cmd
		}
	}
	const operands = " 1 key [ score member | delta ]"
	return family{
		words: vocabulary{"script": oneOf(scripts...), "sha": oneOf(shas...)},
		recipes: []recipe{
			{12, "EVAL script" + operands, soundAt(1)},
			{3, "EVAL_RO script" + operands, soundAt(1)},
			{12, "EVALSHA sha" + operands, nil},
			{3, "EVALSHA_RO sha" + operands, nil},
			{1, "SCRIPT LOAD script", soundAt(2)},
			{1, "SCRIPT EXISTS { sha }", nil},
			{1, "SCRIPT FLUSH [ SYNC | ASYNC ]", nil},
		},
	}
}
