"""The assistant: it finds, cleans and delivers files, through any entry point."""
