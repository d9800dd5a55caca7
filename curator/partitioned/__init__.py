"""Out-of-core execution of the checks on partitions stored on disk."""
