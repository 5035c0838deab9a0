package main

func Example() {
	main()
	// Output:
	// charge the card
	// send the receipt
	// ask for a review
}
