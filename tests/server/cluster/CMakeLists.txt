tidings_test(cluster tidings_cluster)
