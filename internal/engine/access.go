package engine

// mayRead reports whether the client's user may read a key. The only user may read all.
func (c *Client) mayRead(key string) bool { return true }
