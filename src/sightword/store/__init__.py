"""Results and embeddings kept from run to run, and the search that reads them."""
