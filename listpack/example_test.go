package listpack_test

import (
	"fmt"

	"github.com/zdelay/zdelay/listpack"
)

func Example() {
	var l listpack.List
	l = l.Append(listpack.String([]byte("ada")), listpack.Int(7))
	l = l.Insert(l.First(), listpack.Auto([]byte("-1")))

	for pos := l.First(); pos < l.End(); {
		var v listpack.Value
		v, pos = l.Read(pos)
		fmt.Printf("%s\n", v.AppendText(nil))
	}
	fmt.Printf("% x\n", []byte(l))
	// Output:
	// -1
	// ada
	// 7
	// 11 00 00 00 03 00 df ff 02 83 61 64 61 04 07 01 ff
}

func ExampleList_Find() {
	ada, bob := listpack.String([]byte("ada")), listpack.String([]byte("bob"))
	scores := listpack.List(nil).Append(ada, listpack.Int(10), bob, listpack.Int(20))

	// Skipping one entry each time compares the names and not the scores.
	pos, index, ok := scores.Find(scores.First(), bob, 1)
	score, _ := scores.Read(scores.Next(pos))
	fmt.Printf("%t, entry %d, score %s\n", ok, index, score.AppendText(nil))
	// Output: true, entry 2, score 20
}

func ExampleParse() {
	l, err := listpack.Parse([]byte{9, 0, 0, 0, 1, 0, 42, 1, 0xFF})
	fmt.Println(l.Len(), err)

	_, err = listpack.Parse([]byte{9, 0, 0, 0, 1, 0, 42, 2, 0xFF})
	fmt.Println(err)
	// Output:
	// 1 <nil>
	// listpack: entry at byte 6 has a wrong back length
}
