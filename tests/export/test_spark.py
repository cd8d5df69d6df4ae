"""Really load the files into Spark SQL: `pytest -m spark`."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from topickin.api.lda import run_lda

pytestmark = pytest.mark.spark


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    sql = pytest.importorskip("pyspark.sql")
    home = tmp_path_factory.mktemp("spark")
    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        "spark.sql.warehouse.dir": str(home / "warehouse"),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(home)  # the metastore is made in the working folder
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("SPARK_LOCAL_HOSTNAME", "localhost")
        builder = sql.SparkSession.builder.master("local[1]").config(map=settings)
        with builder.enableHiveSupport().getOrCreate() as session:
            yield session


@pytest.mark.parametrize("shape", ["log", "collective"])
def test_the_script_loads_every_row(spark, models, shape, tmp_path):
    hive = tmp_path / "it's a folder; $1"
    models[shape].export("hive", hive, n=3, users=shape == "log")
    models[shape].export("parquet", tmp_path, n=3, users=shape == "log")
    for statement in (hive / "load.sql").read_text("utf-8").split(";")[:-1]:
        spark.sql(statement)
    files = list(tmp_path.glob("*.parquet"))
    assert len(files) == 7
    for path in files:
        expected = pl.read_parquet(path).with_columns(pl.col(pl.String).str.replace_all("[\t\n]", " "))
        table = spark.table(f"topickin_{path.stem}")
        assert table.columns == expected.columns
        loaded = pl.DataFrame(list(map(tuple, table.collect())), expected.schema, orient="row")
        assert_frame_equal(loaded, expected, check_row_order=False, check_exact=True)


def test_the_word_table_of_lda_loads(spark, store, tmp_path):
    store[0].filter(pl.col("item_id").str.len_chars() == 5)[:, :2].write_csv(tmp_path / "log", separator="\t")
    run_lda(tmp_path / "log", tmp_path)
    counts = ", ".join(f"topic_{topic} INT" for topic in range(1, 51))
    spark.sql(f"CREATE TABLE lda (item STRING, {counts}) ROW FORMAT DELIMITED FIELDS TERMINATED BY '\\t'")
    spark.sql(f"LOAD DATA LOCAL INPATH '{(tmp_path / 'f_word_topic').as_posix()}' INTO TABLE lda")
    lines = (tmp_path / "f_word_topic").read_text("utf-8").splitlines()
    assert sorted("\t".join(map(str, row)) for row in spark.table("lda").collect()) == sorted(lines)
