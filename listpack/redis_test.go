package listpack

import (
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// The bytes in this file come from DUMP on Redis 8.8, with rdbcompression off
// and zset-max-listpack-value raised. Each is a sorted set whose members have
// the scores 0, 1, 2 and so on.

func compareWithRedis(t *testing.T, members []string, recorded string) {
	t.Helper()
	var l List
	var want []string
	for score, member := range members {
		l = l.Append(Auto([]byte(member)), Int(int64(score)))
		want = append(want, member, strconv.Itoa(score))
	}
	if got := hex.EncodeToString(l); got != recorded {
		t.Fatalf("%.20q: got %.120s, Redis has %.120s", members, got, recorded)
	}
	if _, err := Parse(l); err != nil {
		t.Fatalf("%.20q: %v", members, err)
	}
	if got, _ := walk(t, l); !slices.Equal(got, want) {
		t.Errorf("read %.20q, want %.20q", got, want)
	}
}

func TestIntegersAsRedisWritesThem(t *testing.T) {
	for _, c := range []struct{ members, recorded string }{
		{"0,127,128,-1,4095,-4096", "230000000c00000100017f010101c080020201dfff020301cfff020401d000020501ff"},
		{"4096,-4097,32767,-32768", "1f0000000800f10010030001f1ffef030101f1ff7f030201f10080030301ff"},
		{"32768,-32769,8388607,-8388608", "230000000800f2008000040001f2ff7fff040101f2ffff7f040201f2000080040301ff"},
		{
			"8388608,-8388609,2147483647,-2147483648",
			"270000000800f300008000050001f3ffff7fff050101f3ffffff7f050201f300000080050301ff",
		},
		{
			"2147483648,-2147483649,9223372036854775807,-9223372036854775808",
			"370000000800f40000008000000000090001f4ffffff7fffffffff090101f4ffffffffffffff7f090201f40000000000000080090301ff",
		},
		{
			",-0,007,1.5,9223372036854775808",
			"360000000a0080010001822d300301018330303704020183312e350403019339323233333732303336383534373735383038140401ff",
		},
	} {
		compareWithRedis(t, strings.Split(c.members, ","), c.recorded)
	}
}

// The lengths lie on both sides of each step in an entry's head or back length.
func TestStringsAsRedisWritesThem(t *testing.T) {
	for _, c := range []struct {
		length        int
		before, after string
	}{
		{63, "4a0000000200bf", "400001ff"},
		{64, "4c0000000200e040", "420001ff"},
		{125, "890000000200e07d", "7f0001ff"},
		{126, "8b0000000200e07e", "01800001ff"},
		{4095, "0c1000000200efff", "20810001ff"},
		{4096, "101000000200f000100000", "20850001ff"},
		{16378, "0a4000000200f0fa3f0000", "7fff0001ff"},
		{16379, "0c4000000200f0fb3f0000", "0180800001ff"},
		{2097146, "0b0020000200f0faff1f00", "7fffff0001ff"},
		{2097147, "0d0020000200f0fbff1f00", "018080800001ff"},
	} {
		compareWithRedis(t, []string{strings.Repeat("x", c.length)}, c.before+strings.Repeat("78", c.length)+c.after)
	}
}
