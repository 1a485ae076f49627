"""The service: tasks, API, pages, assistant, transports and the local stack."""
