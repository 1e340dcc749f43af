// Package clip cuts text to a number of bytes without splitting a character. It drops bytes that are not UTF-8.
// To cut to a number of characters, use fmt's "%.*s".
package clip

import "strings"

// Start returns at most the first size bytes of text.
func Start(text string, size int) string {
	return strings.ToValidUTF8(text[:min(len(text), size)], "")
}

// End returns at most the last size bytes of text.
func End(text string, size int) string {
	return strings.ToValidUTF8(text[max(0, len(text)-size):], "")
}
