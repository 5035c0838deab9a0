package compat

import (
	"math"
	"strconv"
	"strings"
)

func sortedSetFamily() family {
	const (
		limit   = " [ LIMIT count count ]"
		combine = " zkeys [ WEIGHTS weights ] [ AGGREGATE ( SUM | MIN | MAX | COUNT ) ]"
	)
	return family{
		dumps: map[string]func(string) command{
			"zset": func(key string) command { return command{"ZRANGE", key, "0", "-1", "WITHSCORES"} },
		},
		words: vocabulary{
			"zkey":     single(func(g *generator) string { return g.key("z") }),
			"zkeys":    countedKeysOf("z"),
			"weights":  (*generator).weights,
			"member":   single((*generator).member),
			"score":    single((*generator).score),
			"crowd":    (*generator).crowd,
			"bound":    single((*generator).bound),
			"lexbound": single((*generator).lexBound),
			"rank":     single(func(g *generator) string { return g.pick("0", "-1", g.between(-8, 8), g.between(-200, 200)) }),
			"count":    single(func(g *generator) string { return g.pick("1", g.between(-1, 5), g.between(-1, 5), g.between(-40, 140)) }),
		},
		recipes: []recipe{
			{90, "ZADD zkey { score member }", nil},
			{50, "ZADD zkey [ NX | XX ] [ GT | LT ] [ CH ] { score member }", nil},
			{25, "ZADD zkey [ NX | XX ] [ GT | LT ] [ CH ] INCR score member", nil},
			{15, "ZADD zkey crowd", nil},
			{12, "ZADD", fillLexKey},
			{25, "ZINCRBY zkey score member", nil},
			{20, "ZREM zkey { member }", nil},
			{8, "ZCARD zkey", nil},
			{12, "ZSCORE zkey member", nil},
			{8, "ZMSCORE zkey { member }", nil},
			{12, "ZRANK zkey member [ WITHSCORE ]", nil},
			{12, "ZREVRANK zkey member [ WITHSCORE ]", nil},
			{12, "ZCOUNT zkey bound bound", nil},
			{8, "ZLEXCOUNT zkey lexbound lexbound", lexSource(1)},
			{15, "ZRANGE zkey rank rank [ REV ] [ WITHSCORES ]", lexSourceIfAsked(1)},
			{20, "ZRANGE zkey bound bound BYSCORE [ REV ]" + limit + " [ WITHSCORES ]", lexSourceIfAsked(1)},
			{12, "ZRANGE zkey lexbound lexbound BYLEX [ REV ]" + limit, lexSourceIfAsked(1)},
			{4, "ZRANGE zkey rank rank { BYSCORE | BYLEX | REV | WITHSCORES | LIMIT count count }", lexSourceIfAsked(1)},
			{5, "ZRANGESTORE zkey zkey rank rank [ REV ]", lexSourceIfAsked(2)},
			{5, "ZRANGESTORE zkey zkey bound bound BYSCORE [ REV ]" + limit, lexSourceIfAsked(2)},
			{3, "ZRANGESTORE zkey zkey lexbound lexbound BYLEX [ REV ]" + limit, lexSourceIfAsked(2)},
			{8, "ZREVRANGE zkey rank rank [ WITHSCORES ]", nil},
			{12, "ZRANGEBYSCORE zkey bound bound [ WITHSCORES ]" + limit, nil},
			{12, "ZREVRANGEBYSCORE zkey bound bound [ WITHSCORES ]" + limit, nil},
			{8, "ZRANGEBYLEX zkey lexbound lexbound" + limit, lexSource(1)},
			{8, "ZREVRANGEBYLEX zkey lexbound lexbound" + limit, lexSource(1)},
			{6, "ZREMRANGEBYRANK zkey rank rank", nil},
			{6, "ZREMRANGEBYSCORE zkey bound bound", nil},
			{4, "ZREMRANGEBYLEX zkey lexbound lexbound", lexSource(1)},
			{8, "ZPOPMIN zkey [ count ]", nil},
			{8, "ZPOPMAX zkey [ count ]", nil},
			{8, "ZMPOP zkeys ( MIN | MAX ) [ COUNT count ]", nil},
			{2, "BZPOPMIN { zkey } 0", briefTimeout(-1)},
			{2, "BZPOPMAX { zkey } 0", briefTimeout(-1)},
			{3, "BZMPOP 0 zkeys ( MIN | MAX ) [ COUNT count ]", briefTimeout(1)},
			{10, "ZRANDMEMBER zkey [ count [ WITHSCORES ] ]", modestPicks},
			{8, "ZSCAN zkey 0 [ MATCH pattern ] [ COUNT count ]", wholeScan(2)},
			{10, "ZUNION" + combine + " [ WITHSCORES ]", nil},
			{10, "ZINTER" + combine + " [ WITHSCORES ]", nil},
			{8, "ZDIFF zkeys [ WITHSCORES ]", nil},
			{10, "ZUNIONSTORE zkey" + combine, nil},
			{6, "ZINTERSTORE zkey" + combine, nil},
			{6, "ZDIFFSTORE zkey zkeys", nil},
			{6, "ZINTERCARD zkeys [ LIMIT count ]", nil},
		},
	}
}

func (g *generator) member() string {
	switch n := g.IntN(100); {
	case n == 0:
		return strings.Repeat("m", 63+g.IntN(4)) // around the longest in a listpack
	case n < 5:
		return g.pick("", "M1", "m\x00", "\xff", "m1\r\n", "-", "+", "(m1")
	case n < 8:
		return g.oddNumber()
	case n < 18:
		return g.between(-3, 12) // a listpack stores these as integers
	case n < 40:
		return "m" + g.between(0, 250)
	default:
		return "m" + g.between(0, 9)
	}
}

func (g *generator) score() string {
	switch n := g.IntN(40); {
	case n == 0:
		return g.oddNumber()
	case n == 1:
		return g.pick("inf", "-inf", "+inf", "-0")
	case n == 2:
		return strconv.FormatFloat(g.NormFloat64()*math.Pow10(g.IntN(50)-25), 'g', g.IntN(18), 64)
	case n == 3:
		return strconv.FormatFloat(1.8e9+g.Float64()*100, 'f', g.IntN(8), 64)
	case n < 10:
		return g.between(-9, 9) + g.pick(".1", ".5", ".25", ".7")
	default:
		return g.between(-5, 10)
	}
}

// crowd gives enough pairs to take a set to either side of 128 members.
func (g *generator) crowd() []string {
	var pairs []string
	first := g.IntN(100)
	for i := range 30 + g.IntN(110) {
		pairs = append(pairs, g.between(-10, 20), "m"+strconv.Itoa(first+i))
	}
	return pairs
}

func (g *generator) bound() string {
	return g.pick("", "", "(") + g.pick("-inf", "+inf", g.score(), g.score(), g.score())
}

func (g *generator) lexBound() string {
	return g.pick("-", "+", "["+g.member(), "["+g.member(), "("+g.member(), "("+g.member())
}

func countedKeysOf(prefixes ...string) func(*generator) []string {
	return func(g *generator) []string {
		g.numKeys = 1 + g.IntN(4)
		args := []string{strconv.Itoa(g.numKeys)}
		for range g.numKeys {
			args = append(args, g.key(g.pick(prefixes...)))
		}
		return args
	}
}

func (g *generator) weights() []string {
	weights := make([]string, g.numKeys)
	for i := range weights {
		weights[i] = g.pick("1", "0", "-1", g.score(), g.score())
	}
	return weights
}

// Redis defines lex ranges only where all scores are equal. So they go to keys of their own,
// to which nothing but fillLexKey adds.
func (g *generator) lexKey() string { return "lex" + g.between(0, 2) }

func fillLexKey(g *generator, _ command) command {
	cmd := command{"ZADD", g.lexKey()}
	for range 1 + g.IntN(1+g.IntN(150)) {
		cmd = append(cmd, "0", g.member())
	}
	return cmd
}

func lexSource(i int) func(*generator, command) command {
	return func(g *generator, cmd command) command {
		if i < len(cmd) {
			cmd[i] = g.lexKey()
		}
		return cmd
	}
}

func lexSourceIfAsked(source int) func(*generator, command) command {
	return func(g *generator, cmd command) command {
		for i := range cmd {
			if cmd.has(i, "BYLEX") {
				return lexSource(source)(g, cmd)
			}
		}
		return cmd
	}
}

// briefTimeout makes the timeout a millisecond or invalid. A negative index counts from the end.
func briefTimeout(i int) func(*generator, command) command {
	return func(g *generator, cmd command) command {
		if len(cmd) > 1 {
			timeout := "0.001"
			if g.oneIn(5) {
				timeout = g.pick("-1", "soon", "", "nan", "1 ", "1e17")
			}
			cmd[(i+len(cmd))%len(cmd)] = timeout
		}
		return cmd
	}
}

// modestPicks keeps Redis from building a reply of billions of members.
func modestPicks(_ *generator, cmd command) command {
	if len(cmd) > 2 {
		if n, err := strconv.ParseInt(cmd[2], 10, 64); err == nil && n < -1000 && n != math.MinInt64 {
			cmd[2] = "-1000"
		}
	}
	return cmd
}
