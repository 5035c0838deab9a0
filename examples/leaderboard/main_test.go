package main

func Example() {
	main()
	// Output:
	// bob is in place 2 of 5, which 2 players share
	// 1. ada 120
	// 2. cy 95
	// 2. bob 95
	// 4. dee 60
}
