package main

func Example() {
	main()
	// Output:
	// attempt 1: the mail server is busy
	// attempt 2: the mail server is busy
	// attempt 3: sent to ada@example.com
}
