// Keeps the library and the garbage collector busy below known calls.
package main

import (
	"encoding/json"
	"fmt"
	"math/rand"
	"regexp"
	"sort"
)

var words []string

//go:noinline
func stage_format() {
	words = nil
	for i := 0; i < 5000; i++ {
		words = append(words, fmt.Sprintf("%.6f/%x", rand.Float64(), rand.Int()))
	}
}

//go:noinline
func stage_compare(left, right int) bool { return words[left] < words[right] }

//go:noinline
func stage_sort() { sort.Slice(words, stage_compare) }

//go:noinline
func stage_parse() {
	text, _ := json.Marshal(words)
	json.Unmarshal(text, &words)
	regexp.MustCompile(`([0-9]+)\.[0-9]*/(a|f)`).FindAll(text[:20000], -1)
}

//go:noinline
func stage_round() {
	stage_format()
	stage_sort()
	stage_parse()
}

func main() {
	for i := 0; i < 1000; i++ {
		stage_round()
	}
}
