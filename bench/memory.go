package main

// memoryGrowth returns the bytes by which work raised the server's resident memory.
func memoryGrowth(s *server, work func() error) (int64, error) {
	before, err := residentBytes(s.pid)
	if err != nil {
		return 0, err
	}
	if err := work(); err != nil {
		return 0, err
	}
	after, err := residentBytes(s.pid)
	return after - before, err
}

func mebibytes(bytes int64) float64 { return float64(bytes) / (1 << 20) }
