package compat

func connectionFamily() family {
	return family{
		words: vocabulary{"name": oneOf("worker", "w-2", "", "two words", "caf\u00e9")},
		recipes: []recipe{
			{20, "MULTI", nil}, // comparison.batch ends the transaction soon after
			{20, "WATCH { key }", nil},
			{2, "UNWATCH", nil},
			{2, "EXEC", nil},
			{2, "DISCARD", nil},
			{6, "SELECT db", nil},
			{2, "PING [ value ]", nil},
			{2, "ECHO value", nil},
			{1, "NOSUCHCOMMAND [ { value } ]", nil},
			{1, "CLIENT SETNAME name", nil},
			{1, "CLIENT GETNAME", nil},
		},
	}
}
