package compat

import "strings"

func stringFamily() family {
	const expiry = "EX lifetime | PX lifetime | EXAT deadline | PXAT deadline-ms"
	return family{
		dumps: map[string]func(string) command{"string": func(key string) command { return command{"GET", key} }},
		words: vocabulary{
			"skey":   single(func(g *generator) string { return g.key("s") }),
			"value":  single((*generator).value),
			"offset": single(func(g *generator) string { return g.between(-8, 50) }),
			"delta":  oneOf("1", "-1", "7", "-300", "9223372036854775807", "-9223372036854775808", "4611686018427387904"),
		},
		recipes: []recipe{
			{15, "SET skey value", optionLifetimes},
			{15, "SET skey value [ NX | XX ] [ GET ] [ KEEPTTL | " + expiry + " ]", optionLifetimes},
			{3, "SET skey value { NX | XX | GET | KEEPTTL | " + expiry + " }", optionLifetimes},
			{3, "SETNX skey value", nil},
			{3, "SETEX skey lifetime value", lifetimeAt(2, 1)},
			{3, "PSETEX skey lifetime value", lifetimeAt(2, 1000)},
			{3, "MSET { skey value }", nil},
			{3, "MSETNX { skey value }", nil},
			{8, "GET skey", nil},
			{4, "MGET { key }", nil},
			{3, "GETSET skey value", nil},
			{3, "GETDEL skey", nil},
			{8, "GETEX skey [ PERSIST | " + expiry + " ]", optionLifetimes},
			{3, "STRLEN skey", nil},
			{5, "APPEND skey value", nil},
			{6, "GETRANGE skey offset offset", nil},
			{2, "SUBSTR skey offset offset", nil},
			{5, "SETRANGE skey offset value", nil},
			{4, "INCR skey", nil},
			{4, "DECR skey", nil},
			{5, "INCRBY skey delta", nil},
			{5, "DECRBY skey delta", nil},
			{8, "INCRBYFLOAT skey score", nil},
		},
	}
}

func (g *generator) value() string {
	switch g.IntN(8) {
	case 0:
		return g.oddNumber()
	case 1:
		return g.pick("", "text", "a\r\nb", "\x00\xff", "3.25")
	case 2:
		return strings.Repeat("v", 30+g.IntN(20)) // around the longest embstr
	default:
		return g.between(-100, 100)
	}
}

func optionLifetimes(g *generator, cmd command) command {
	for i := range cmd {
		if cmd.has(i, "EX") {
			cmd = lifetimeAt(i+1, 1)(g, cmd)
		} else if cmd.has(i, "PX") {
			cmd = lifetimeAt(i+1, 1000)(g, cmd)
		}
	}
	return cmd
}
