package compat

import (
	"strconv"
	"testing"
)

func setFamily() family {
	const combine = " mixedkeys [ WEIGHTS weights ] [ AGGREGATE ( SUM | MIN | MAX | COUNT ) ]"
	return family{
		dumps: map[string]func(string) command{
			"set": func(key string) command { return command{"SMEMBERS", key} },
		},
		words: vocabulary{
			"setkey":      single(func(g *generator) string { return g.key("u") }),
			"setkeys":     countedKeysOf("u"),
			"mixedkeys":   countedKeysOf("u", "u", "z"),
			"setmember":   single(func(g *generator) string { return g.pick(g.member(), g.between(-3, 12), g.between(-3, 12)) }),
			"manymembers": (*generator).manyMembers,
		},
		recipes: []recipe{
			{30, "SADD setkey { setmember }", nil},
			{4, "SADD setkey manymembers", nil},
			{10, "SREM setkey { setmember }", nil},
			{8, "SMOVE setkey setkey setmember", nil},
			{4, "SPOP setkey [ count ]", popAllOrNone},
			{2, "SCARD setkey", nil},
			{3, "SISMEMBER setkey setmember", nil},
			{3, "SMISMEMBER setkey { setmember }", nil},
			{3, "SMEMBERS setkey", nil},
			{8, "OBJECT ENCODING setkey", nil},
			{2, "COPY setkey setkey REPLACE", nil},
			{5, "SRANDMEMBER setkey [ count ]", modestPicks},
			{4, "SSCAN setkey 0 [ MATCH pattern ] [ COUNT count ]", wholeScan(2)},
			{3, "SUNION { setkey }", nil},
			{3, "SINTER { setkey }", nil},
			{3, "SDIFF { setkey }", nil},
			{3, "SUNIONSTORE setkey { setkey }", nil},
			{3, "SINTERSTORE setkey { setkey }", nil},
			{3, "SDIFFSTORE setkey setkey { setkey }", nil},
			{4, "SINTERCARD setkeys [ LIMIT count ]", nil},
			{2, "ZUNION" + combine + " [ WITHSCORES ]", nil},
			{3, "ZINTER" + combine + " [ WITHSCORES ]", nil},
			{3, "ZDIFF mixedkeys [ WITHSCORES ]", nil},
			{1, "ZUNIONSTORE zkey" + combine, nil},
			{1, "ZINTERSTORE zkey" + combine, nil},
			{1, "ZDIFFSTORE zkey mixedkeys", nil},
			{2, "ZINTERCARD mixedkeys [ LIMIT count ]", nil},
		},
	}
}

// manyMembers takes a set to either side of 128 names, or of 512 integers.
func (g *generator) manyMembers() []string {
	prefix, count := g.pick("", "m"), 110+g.IntN(25)
	if prefix == "" && g.oneIn(2) {
		count += 384
	}
	members := make([]string, count)
	for i, n := range g.Perm(count) {
		members[i] = prefix + strconv.Itoa(n)
	}
	return members
}

// popAllOrNone keeps the two servers from taking different members.
func popAllOrNone(_ *generator, cmd command) command {
	const all = "1000000"
	switch len(cmd) {
	case 2:
		return append(cmd, all)
	case 3:
		if n, err := strconv.Atoi(cmd[2]); err == nil && n > 0 {
			cmd[2] = all
		}
	}
	return cmd
}

func TestSpopTakesWhatItGives(t *testing.T) {
	for _, c := range []struct {
		prefix string
		size   int
	}{{"", 100}, {"m", 100}, {"m", 700}} {
		s := setup{"net", dialects()[0]}.stage(t)
		left, add := map[string]bool{}, "SADD s"
		for i := range c.size {
			member := c.prefix + strconv.Itoa(i)
			left[member], add = true, add+" "+member
		}
		for s.run(add); len(left) > 0; s.expect("SCARD s", ":"+strconv.Itoa(len(left))) {
			want := min(8, len(left))
			taken := append([]reply{s.do("SPOP s")}, s.do("SPOP s 7").items...)
			for _, member := range taken {
				if !left[member.text] || len(taken) != want {
					t.Fatalf("took %v from %v", taken, left)
				}
				delete(left, member.text)
			}
		}
		s.expect("EXISTS s", ":0")
	}
}

func TestSmallHashesAndSetsListInOrder(t *testing.T) {
	s := setup{"net", dialects()[0]}.stage(t)
	s.run("HSET h b 1 a 2 c 3", "HSET h b 4", "SADD names b c a", "SADD numbers 10 -3 9")
	s.expect("HGETALL h", `["b" "4" "a" "2" "c" "3"]`)
	s.expect("SMEMBERS names", `["b" "c" "a"]`)
	s.expect("SMEMBERS numbers", `["-3" "9" "10"]`)
}
