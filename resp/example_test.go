package resp_test

import (
	"fmt"

	"github.com/zdelay/zdelay/resp"
)

func ExampleParser() {
	var parser resp.Parser
	var pending []byte
	for _, read := range []string{"*2\r\n$5\r\nZCARD\r\n$4\r\njo", "bs\r\nECHO 'hi there'\r\n"} {
		pending = append(pending, read...)
		for {
			args, n, err := parser.Parse(pending)
			if err != nil {
				fmt.Println(err)
				return
			}
			if n == 0 {
				break
			}
			fmt.Printf("%q\n", args)
			pending = pending[n:]
		}
	}
	// Output:
	// ["ZCARD" "jobs"]
	// ["ECHO" "hi there"]
}

func ExampleWriter() {
	for _, version := range []int{2, 3} {
		var w resp.Writer
		w.SetProtocol(version)
		w.Map(1)
		w.BulkString("ada")
		w.Double(1.5)
		fmt.Printf("%q\n", w.Bytes())
	}
	// Output:
	// "*2\r\n$3\r\nada\r\n$3\r\n1.5\r\n"
	// "%1\r\n$3\r\nada\r\n,1.5\r\n"
}
