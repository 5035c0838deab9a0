package compat

import "strconv"

func streamFamily() family {
	const (
		trim   = "( MAXLEN [ = | ~ ] xlength | MINID [ = | ~ ] xid | MAXLEN ~ xlength LIMIT xlength | MINID ~ xid LIMIT xlength )"
		policy = " [ KEEPREF | DELREF | ACKED ] "
	)
	millis := 0 // ids mostly rise, and never come from a clock
	recent := func(g *generator) string {
		return strconv.Itoa(max(millis-g.IntN(30), 0)) + g.pick("", "", "-0", "-1", "-18446744073709551615")
	}
	return family{
		dumps: map[string]func(string) command{"stream": func(key string) command { return command{"XRANGE", key, "-", "+"} }},
		words: vocabulary{
			"xkey": single(func(g *generator) string { return g.key("x") }),
			"xnew": single(func(g *generator) string {
				millis += g.IntN(2)
				return strconv.Itoa(millis) + g.pick("", "-*", "-*", "-*", "-1", "-18446744073709551615")
			}),
			"xid":     single(recent),
			"xbound":  single(func(g *generator) string { return g.pick("", "", "(") + g.pick("-", "+", "0", recent(g), recent(g)) }),
			"xafter":  single(func(g *generator) string { return g.pick("$", "+", "0", recent(g), recent(g)) }),
			"xfield":  oneOf("event", "event", "event", "7", ""),
			"xlength": single(func(g *generator) string { return g.between(0, 12) }),
		},
		recipes: []recipe{
			{30, "XADD xkey xnew { xfield value }", nil},
			{8, "XADD xkey [ NOMKSTREAM ]" + policy + trim + " xnew xfield value", nil},
			{5, "XTRIM xkey " + trim + policy, nil},
			{3, "XLEN xkey", nil},
			{8, "XDEL xkey { xid }", nil},
			{6, "XRANGE xkey ( - | xbound ) ( + | xbound ) [ COUNT xlength ]", nil},
			{6, "XREVRANGE xkey ( + | xbound ) ( - | xbound ) [ COUNT xlength ]", nil},
			{8, "XREAD [ COUNT xlength ] STREAMS ( xkey xafter | xkey xkey xafter xafter )", nil},
			{1, "CONFIG SET ( stream-node-max-entries ( 0 | 2 | 3 ) | stream-node-max-bytes ( 0 | 90 | 4096 ) )", nil},
		},
	}
}
